package dev.portico.cli;

import dev.portico.api.Field;
import dev.portico.diagnosis.PlanSummary;
import dev.portico.diagnosis.apiservice.ApiServiceChain;
import dev.portico.diagnosis.service.ServiceChain;
import dev.portico.diagnosis.url.Question;
import dev.portico.diagnosis.url.Url;
import dev.portico.diagnosis.url.UrlChain;
import dev.portico.offline.Rehearsal;
import dev.portico.report.Explanation;
import dev.portico.routing.Cidr;
import dev.portico.routing.DnsNames;
import jakarta.enterprise.inject.Vetoed;
import java.net.InetAddress;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "explain",
    description =
        "Follows a request link by link, and names the first that is broken. Reads only the API.")
@Vetoed
final class ExplainCommand implements Callable<Integer> {
  private static final Pattern OBJECT = Pattern.compile("(?i)(svc|services?|apiservices?)/(.*)");

  @Parameters(paramLabel = "SUBJECT", description = "A URL, service/NAME or apiservice/NAME.")
  String subject = "";

  @Mixin ViewOptions view = new ViewOptions();
  @Mixin ManifestOptions manifests = new ManifestOptions();

  @Option(
      names = "--load-balancer",
      paramLabel = "NAME",
      description = "For a URL whose host several serve.")
  @Nullable String loadBalancer;

  @Option(
      names = "--from",
      paramLabel = "IP",
      description = "For a URL, the client's address, to check against source ranges.")
  @Nullable String client;

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "For a Service, the node whose choice of endpoints and rules to show.")
  @Nullable String node;

  private final Terminal terminal;

  ExplainCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    Matcher object = OBJECT.matcher(subject);
    if (manifests.files.isEmpty() ? manifests.provider != null : object.matches()) {
      throw new CannotRun("-f goes only with a URL, and --provider only with -f.", null);
    }
    return terminal.show(
        object.matches() ? object(object.group(1), object.group(2)) : url(),
        Optional.ofNullable(view.format));
  }

  private Explanation object(String kind, String name) {
    if (!DnsNames.isSubdomain(name)) {
      throw new CannotRun(Field.quote(name) + " is not a name. Give the namespace with -n.", null);
    }
    return view.live(
        cluster ->
            kind.toLowerCase(Locale.ROOT).startsWith("api")
                ? ApiServiceChain.explain(cluster, name)
                : ServiceChain.explain(cluster, name, Optional.ofNullable(node)));
  }

  private Explanation url() {
    Url url =
        Url.parse(subject)
            .orReport(
                fault -> {
                  throw new CannotRun(
                      "The subject " + fault + ". Give a URL, service/NAME or apiservice/NAME.",
                      null);
                })
            .orElseThrow();
    Optional<InetAddress> from =
        Optional.ofNullable(client)
            .map(
                text ->
                    Cidr.address(text)
                        .orElseThrow(
                            () ->
                                new CannotRun(
                                    "--from takes an IP address, not " + Field.quote(text) + ".",
                                    null)));
    Question question = new Question(url, Optional.ofNullable(loadBalancer), from);
    if (manifests.files.isEmpty()) {
      return view.live(cluster -> UrlChain.explain(cluster, question));
    }
    Rehearsal rehearsal = manifests.rehearse(terminal, view.namespace);
    return UrlChain.explain(
        view.offline(rehearsal),
        question,
        rehearsal.inputFlaws().stream().map(PlanSummary::finding).toList());
  }
}
