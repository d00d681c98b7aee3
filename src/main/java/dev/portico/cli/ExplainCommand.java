package dev.portico.cli;

import dev.portico.api.Field;
import dev.portico.diagnosis.PlanSummary;
import dev.portico.diagnosis.apiservice.ApiServiceChain;
import dev.portico.diagnosis.service.ServiceChain;
import dev.portico.diagnosis.url.Question;
import dev.portico.diagnosis.url.UrlChain;
import dev.portico.offline.Rehearsal;
import dev.portico.report.Explanation;
import dev.portico.routing.Cidr;
import jakarta.enterprise.inject.Vetoed;
import java.net.InetAddress;
import java.util.Optional;
import java.util.concurrent.Callable;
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
    Subject parsed = Subject.parse(subject);
    boolean isUrl = parsed instanceof Subject.OfUrl;
    boolean offline = !manifests.files.isEmpty();
    refuseIf(offline && !isUrl, "-f goes only with a URL.");
    refuseIf(
        !offline && (manifests.provider != null || manifests.recursive),
        "--provider and -R go only with -f.");
    refuseIf(
        !isUrl && (loadBalancer != null || client != null),
        "--load-balancer and --from go only with a URL.");
    refuseIf(
        node != null && !(parsed instanceof Subject.OfService), "--node goes only with a Service.");
    return terminal.show(explain(parsed), Optional.ofNullable(view.format));
  }

  private Explanation explain(Subject parsed) {
    if (parsed instanceof Subject.OfService service) {
      return view.live(
          cluster -> ServiceChain.explain(cluster, service.name(), Optional.ofNullable(node)));
    }
    if (parsed instanceof Subject.OfApiService api) {
      return view.live(cluster -> ApiServiceChain.explain(cluster, api.name()));
    }
    Question question =
        new Question(
            ((Subject.OfUrl) parsed).url(),
            Optional.ofNullable(loadBalancer),
            Optional.ofNullable(client).map(ExplainCommand::address));
    if (manifests.files.isEmpty()) {
      return view.live(cluster -> UrlChain.explain(cluster, question));
    }
    Rehearsal rehearsal = manifests.rehearse(terminal, view.namespace);
    return UrlChain.explain(
        view.offline(rehearsal),
        question,
        rehearsal.inputFlaws().stream().map(PlanSummary::finding).toList());
  }

  private static InetAddress address(String text) {
    return Cidr.address(text)
        .orElseThrow(
            () -> new CannotRun("--from takes an IP address, not " + Field.quote(text) + "."));
  }

  private static void refuseIf(boolean misused, String rule) {
    if (misused) {
      throw new CannotRun(rule);
    }
  }
}
