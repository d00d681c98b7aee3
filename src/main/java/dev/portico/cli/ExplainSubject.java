package dev.portico.cli;

import dev.portico.cli.explain.url.RequestUrl;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The argument of explain. Objects are written as in kubectl, such as service/web. */
sealed interface ExplainSubject {
  Pattern OBJECT =
      Pattern.compile(
          "(?i)(?:(?<service>svc|services?)"
              + "|(?<api>apiservices?(?:\\.apiregistration\\.k8s\\.io)?)"
              + "|ing(?:ress(?:es)?)?(?:\\.networking\\.k8s\\.io)?)/(?<name>.*)");

  record OfUrl(RequestUrl url) implements ExplainSubject {}

  record OfService(String name) implements ExplainSubject {}

  record OfApiService(String name) implements ExplainSubject {}

  static ExplainSubject parse(String text) {
    Matcher object = OBJECT.matcher(text);
    if (!object.matches()) {
      String advice = "Give a URL, service/NAME or apiservice/NAME.";
      return new OfUrl(CommandFailure.valueOf(RequestUrl.parse(text), "The subject", advice));
    }
    if (object.group("service") == null && object.group("api") == null) {
      throw new CommandFailure(
          "For an Ingress, give one of its URLs. portico status lists its problems.");
    }
    String name = object.group("name");
    // The core group's APIService is called "v1.".
    if (!DnsNames.isSubdomain(name.replaceFirst("\\.$", ""))) {
      throw new CommandFailure(
          ObjectField.quote(name) + " is not a name. Give the namespace with -n.");
    }
    return object.group("api") == null ? new OfService(name) : new OfApiService(name);
  }
}
