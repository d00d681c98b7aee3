package dev.portico.cli.migrate.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.migrate.source.WorkloadContainer;
import dev.portico.cli.migrate.source.WorkloadContainer.Flag;
import dev.portico.cli.report.Wording;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds the installations of ingress-nginx. Two classes that are not known to be one controller's
 * stay apart, since one of them may be internal.
 */
final class NginxDiscovery {
  private static final String CONTROLLER = "k8s.io/ingress-nginx";

  /** From a flag to the usual names of its ConfigMap. */
  private static final Map<String, String> USUAL_NAMES =
      Map.of(
          NginxController.CONFIG_MAP,
              ".*(ingress-nginx|nginx-ingress)-controller|nginx-configuration",
          NginxController.TCP_SERVICES, "tcp-services|.*ingress-nginx-tcp",
          NginxController.UDP_SERVICES, "udp-services|.*ingress-nginx-udp");

  private final MigrationSource source;
  private final NginxChoices choices;
  private final List<Problem> problems;
  private final ReadResult<IngressClass> classes;

  NginxDiscovery(MigrationSource source, NginxChoices choices, List<Problem> problems) {
    this.source = source;
    this.choices = choices;
    this.problems = problems;
    classes = source.list(IngressClass.class, "");
  }

  List<NginxController> controllers(List<Ingress> ingresses) {
    List<NginxController> running =
        source.containers(NginxController.USUAL_NAMESPACE).stream()
            .filter(NginxDiscovery::isController)
            .map(this::controller)
            .filter(each -> choices.ingressClass().map(each.classes()::contains).orElse(true))
            .toList();
    if (running.size() > 1 && !choices.flags().isEmpty()) {
      throw new DiagnosisException(
          "A ConfigMap is one controller's, and there are several: "
              + Wording.join(running)
              + ". Choose one with --ingress-class.");
    }
    Stream<String> others =
        choices
            .ingressClass()
            .map(Stream::of)
            .orElseGet(() -> likelyClasses(ingresses, running.isEmpty()));
    List<String> withoutController =
        others
            .distinct()
            .sorted()
            .filter(name -> running.stream().noneMatch(each -> each.classes().contains(name)))
            .toList();
    Map<String, Flag> assumed =
        running.isEmpty() && !withoutController.isEmpty() ? usualFlags() : Map.of();
    return Stream.concat(
            running.stream(),
            withoutController.stream()
                .map(
                    name ->
                        new NginxController(
                            Optional.empty(), List.of(name), hasDefault(List.of(name)), assumed)))
        .toList();
  }

  private static boolean isController(WorkloadContainer each) {
    return each.image()
            .matches("(.*/)?(ingress-nginx/controller(-chroot)?|nginx-ingress-controller)")
        || Stream.concat(
                each.container().getCommand().stream(), each.container().getArgs().stream())
            .anyMatch(word -> word.matches("(/[-\\w/]*)?nginx-ingress-controller"));
  }

  private NginxController controller(WorkloadContainer container) {
    Map<String, Flag> flags = new TreeMap<>(container.flags());
    flags.putAll(chosenFlags());
    NginxController unnamed = new NginxController(Optional.of(container), List.of(), false, flags);
    String controller = unnamed.flag("controller-class").map(Flag::value).orElse(CONTROLLER);
    String legacy = unnamed.legacyClass();
    List<String> names = new ArrayList<>(classesOf(controller::equals).sorted().toList());
    // A second controller often keeps the default of --ingress-class, which is the first one's.
    if (names.remove(legacy)
        || names.isEmpty()
        || unnamed.isOn("ingress-class-by-name")
        || !exists(legacy)) {
      names.add(names.isEmpty() || exists(legacy) ? 0 : names.size(), legacy);
    }
    return new NginxController(Optional.of(container), names, hasDefault(names), flags);
  }

  /** Without a controller to go by, any class may be meant that is not known to be another's. */
  private Stream<String> likelyClasses(List<Ingress> ingresses, boolean noController) {
    boolean guess = noController && (!source.live() || classes.isDenied());
    Stream<String> asked =
        ingresses.stream()
            .flatMap(
                each ->
                    ClassSelection.className(each)
                        .or(
                            () ->
                                Optional.of(NginxController.DEFAULT_CLASS).filter(unused -> guess))
                        .stream())
            .filter(
                name ->
                    !exists(name)
                        && (guess || (noController && name.equals(NginxController.DEFAULT_CLASS))));
    boolean configured = guess && ingresses.isEmpty() && !usualFlags().isEmpty();
    return Stream.of(
            classesOf(controller -> controller.startsWith(CONTROLLER)),
            asked,
            Stream.of(NginxController.DEFAULT_CLASS).filter(unused -> configured))
        .flatMap(each -> each);
  }

  private Stream<String> classesOf(Predicate<String> controller) {
    return classes.items().stream()
        .filter(
            each ->
                each.getSpec() != null
                    && controller.test(requireNonNullElse(each.getSpec().getController(), "")))
        .map(each -> each.getMetadata().getName());
  }

  private boolean hasDefault(List<String> names) {
    return classes.items().stream()
        .filter(ClassSelection::isDefault)
        .anyMatch(each -> names.contains(each.getMetadata().getName()));
  }

  private boolean exists(String name) {
    return classes.items().stream().anyMatch(each -> each.getMetadata().getName().equals(name));
  }

  private Map<String, Flag> chosenFlags() {
    Map<String, Flag> flags = new TreeMap<>();
    choices.flags().forEach((name, value) -> flags.put(name, naming(ObjectKey.parse(value))));
    return flags;
  }

  /** The ConfigMaps that the user names, or else that have the usual names. */
  private Map<String, Flag> usualFlags() {
    Map<String, Flag> flags = chosenFlags();
    List<ConfigMap> all = source.configMaps(NginxController.USUAL_NAMESPACE);
    for (String flag : new TreeSet<>(USUAL_NAMES.keySet())) {
      List<ObjectKey> found =
          all.stream()
              .map(ObjectKey::of)
              .filter(key -> !flags.containsKey(flag) && key.name().matches(USUAL_NAMES.get(flag)))
              .toList();
      if (found.size() == 1) {
        flags.put(flag, naming(found.get(0)));
      } else if (found.size() > 1) {
        problems.add(
            Reason.NOT_CHECKED.withoutObject(
                "Any of the ConfigMaps "
                    + Wording.join(found)
                    + " may be the controller's, so none is read",
                "Run this again with one, as in `--" + flag + " " + found.get(0) + "`"));
      }
    }
    return flags;
  }

  private static Flag naming(ObjectKey configMap) {
    return new Flag(configMap.toString(), new ObjectField("ConfigMap", configMap, ""));
  }
}
