package dev.portico.cli.migrate;

import static java.util.Objects.requireNonNull;

import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.migrate.metallb.MetalLbMigration;
import dev.portico.cli.migrate.nginx.NginxChoices;
import dev.portico.cli.migrate.nginx.NginxMigration;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.MigrationReport;
import dev.portico.cli.report.Wording;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds the report of portico migrate. */
public final class Migration {
  private static final String INGRESS = "Ingress ";

  /** What can be moved from. */
  public enum Product {
    INGRESS_NGINX,
    METALLB;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  private Migration() {}

  /** The kinds that a migration reads besides those of a plan. */
  public static boolean readsUntyped(String apiVersion, String kind) {
    return apiVersion.startsWith("metallb.io/")
        || (apiVersion.equals("v1") && kind.equals("Namespace"));
  }

  /** Problems with one of the ignored reasons are left out. */
  public static MigrationReport report(
      MigrationSource source, Optional<Product> only, NginxChoices choices, Set<String> ignored) {
    Conversion result = new Conversion();
    if (!only.equals(Optional.of(Product.METALLB))) {
      NginxMigration.addTo(result, source, choices);
    }
    if (!only.equals(Optional.of(Product.INGRESS_NGINX))) {
      MetalLbMigration.addTo(result, source);
    }
    List<Finding> ofInput = source.inputProblems();
    if (result.found.isEmpty() && ofInput.isEmpty()) {
      throw nothingFound(source, only);
    }
    Map<Boolean, List<Finding>> aboutIngress =
        ofInput.stream()
            .filter(each -> !ignored.contains(each.reason()))
            .collect(Collectors.partitioningBy(each -> ingressOf(each).isPresent()));
    List<MigrationReport.Team> teams =
        only.equals(Optional.of(Product.METALLB))
            ? List.of()
            : teams(result, source, requireNonNull(aboutIngress.get(true)), ignored);
    return new MigrationReport(
        result.found,
        teams,
        MigrationReport.Totals.of(
            teams.stream().flatMap(team -> team.ingresses().stream()).toList()),
        result.otherIngresses.stream().filter(source::isInScope).map(ObjectKey::toString).toList(),
        findings(requireNonNull(aboutIngress.get(false)), result.problems, source, ignored),
        result.manifests,
        Stream.concat(source.denials().stream(), unchecked(teams, source).stream()).toList());
  }

  private static List<MigrationReport.Team> teams(
      Conversion result, MigrationSource source, List<Finding> ofInput, Set<String> ignored) {
    Map<ObjectKey, List<Finding>> byIngress =
        ofInput.stream().collect(Collectors.groupingBy(each -> ingressOf(each).orElseThrow()));
    Map<String, List<MigrationReport.Entry>> entries = new TreeMap<>();
    BiConsumer<ObjectKey, MigrationReport.Entry> add =
        (key, entry) ->
            entries.computeIfAbsent(key.namespace(), unused -> new ArrayList<>()).add(entry);
    for (Conversion.TriedIngress ingress : result.ingresses) {
      List<Finding> problems =
          findings(
              byIngress.getOrDefault(ingress.key(), List.of()),
              ingress.problems(),
              source,
              ignored);
      if (source.isInScope(ingress.key())) {
        add.accept(
            ingress.key(),
            new MigrationReport.Entry(
                ingress.key().name(),
                ingress.loadBalancerClass(),
                MigrationReport.Verdict.of(problems),
                problems,
                ingress.unchecked().stream().map(ObjectField::toString).sorted().toList()));
      }
    }
    // What remains is so faulty that the reader has passed it over.
    result.ingresses.forEach(ingress -> byIngress.remove(ingress.key()));
    result.otherIngresses.forEach(byIngress::remove);
    byIngress.forEach(
        (key, problems) ->
            add.accept(
                key,
                new MigrationReport.Entry(
                    key.name(), null, MigrationReport.Verdict.of(problems), problems, List.of())));
    return entries.entrySet().stream()
        .map(
            team ->
                new MigrationReport.Team(
                    team.getKey(),
                    MigrationReport.Totals.of(team.getValue()),
                    team.getValue().stream()
                        .sorted(
                            Comparator.comparing(MigrationReport.Entry::verdict)
                                .thenComparing(MigrationReport.Entry::name))
                        .toList()))
        .toList();
  }

  /** As in a plan, a field that the reader has reported gets no second problem. */
  private static List<Finding> findings(
      List<Finding> ofInput, List<Problem> found, MigrationSource source, Set<String> ignored) {
    Set<String> reported =
        ofInput.stream()
            .filter(each -> each.field() != null)
            .map(each -> each.object() + " " + each.field())
            .collect(Collectors.toSet());
    return Stream.concat(
            ofInput.stream(),
            found.stream()
                .filter(each -> !ignored.contains(each.reason()))
                .map(source::finding)
                .filter(each -> !reported.contains(each.object() + " " + each.field())))
        .distinct()
        .sorted(Comparator.comparing(Finding::severity))
        .toList();
  }

  private static Optional<ObjectKey> ingressOf(Finding finding) {
    return Optional.ofNullable(finding.object())
        .filter(object -> object.startsWith(INGRESS))
        .map(object -> ObjectKey.parse(object.substring(INGRESS.length())));
  }

  private static Optional<String> unchecked(
      List<MigrationReport.Team> teams, MigrationSource source) {
    Map<String, Long> byKind =
        teams.stream()
            .flatMap(team -> team.ingresses().stream())
            .flatMap(entry -> entry.unchecked().stream())
            .distinct()
            .collect(
                Collectors.groupingBy(
                    object -> object.substring(0, object.indexOf(' ')),
                    TreeMap::new,
                    Collectors.counting()));
    List<String> counts =
        byKind.entrySet().stream()
            .map(kind -> Wording.count(kind.getValue(), kind.getKey()))
            .toList();
    return Optional.of(
            (source.live() ? "Not read" : "Not in the input")
                + ", and taken to be sound: "
                + Wording.join(counts)
                + (source.live() ? "." : ". Add them with -f, or run this against the cluster."))
        .filter(unused -> !counts.isEmpty());
  }

  private static DiagnosisException nothingFound(MigrationSource source, Optional<Product> only) {
    List<String> sentences = new ArrayList<>();
    sentences.add(
        "Found nothing of "
            + only.map(Product::toString).orElse("ingress-nginx or MetalLB")
            + " to move.");
    sentences.addAll(source.denials());
    if (!only.equals(Optional.of(Product.METALLB))) {
      sentences.add("To try the Ingresses of another class, name it with --ingress-class.");
    }
    return new DiagnosisException(String.join(" ", sentences));
  }
}
