package dev.portico.cli;

import static dev.portico.cli.CommandFailure.require;
import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.explain.IngressNotes;
import dev.portico.cli.explain.apiservice.ApiServiceChain;
import dev.portico.cli.explain.service.ServiceChain;
import dev.portico.cli.explain.url.ExplainRequest;
import dev.portico.cli.explain.url.HeaderArguments;
import dev.portico.cli.explain.url.UrlChain;
import dev.portico.cli.plan.OfflineRun;
import dev.portico.cli.plan.PlanSummary;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectField;
import dev.portico.routing.RequestCondition;
import jakarta.enterprise.inject.Vetoed;
import java.util.ArrayList;
import java.util.List;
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

  @Mixin DiagnosisOptions options = new DiagnosisOptions();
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
      names = {"-X", "--request"},
      paramLabel = "METHOD",
      description = "For a URL, the request's method. Default: GET.")
  @Nullable String method;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "HEADER",
      description = "For a URL, a header of the request, as 'Name: value'. Repeatable.")
  List<String> headers = new ArrayList<>();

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
    ExplainSubject parsed = ExplainSubject.parse(subject);
    boolean isUrl = parsed instanceof ExplainSubject.OfUrl;
    boolean offline = !manifests.input.files.isEmpty();
    require(!offline || isUrl, "-f goes only with a URL.");
    require(
        offline || (manifests.provider == null && !manifests.input.recursive),
        "--provider and -R go only with -f.");
    require(
        isUrl || (loadBalancer == null && client == null),
        "--load-balancer and --from go only with a URL.");
    require(isUrl || (method == null && headers.isEmpty()), "-X and -H go only with a URL.");
    require(
        node == null || parsed instanceof ExplainSubject.OfService,
        "--node goes only with a Service.");
    return terminal.show(explain(parsed), Optional.ofNullable(options.format));
  }

  private Explanation explain(ExplainSubject parsed) {
    if (parsed instanceof ExplainSubject.OfService service) {
      return options.live(
          cluster -> ServiceChain.explain(cluster, service.name(), Optional.ofNullable(node)));
    }
    if (parsed instanceof ExplainSubject.OfApiService api) {
      return options.live(cluster -> ApiServiceChain.explain(cluster, api.name()));
    }
    ExplainRequest request =
        new ExplainRequest(
            ((ExplainSubject.OfUrl) parsed).url(),
            method(requireNonNullElse(method, "GET")),
            CommandFailure.valueOf(
                HeaderArguments.parse(headers),
                "A value of -H",
                "Write it like -H 'X-Version: 2'."),
            Optional.ofNullable(loadBalancer),
            Optional.ofNullable(client).map(ExplainCommand::address));
    if (manifests.input.files.isEmpty()) {
      return options.live(cluster -> IngressNotes.add(UrlChain.explain(cluster, request), cluster));
    }
    OfflineRun run = manifests.runOffline(terminal, options.namespace);
    DiagnosisContext context = options.offline(run);
    List<Finding> ofInput = run.inputProblems().stream().map(PlanSummary::finding).toList();
    return IngressNotes.add(UrlChain.explain(context, request, ofInput), context);
  }

  private static String method(String text) {
    require(
        RequestCondition.Part.METHOD.isName(text),
        "-X takes a method in upper case, such as POST, not " + ObjectField.quote(text) + ".");
    return text;
  }

  private static IpAddress address(String text) {
    return IpAddress.parse(text)
        .orElseThrow(
            () ->
                new CommandFailure(
                    "--from takes an IP address, not " + ObjectField.quote(text) + "."));
  }
}
