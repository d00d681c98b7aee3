package dev.portico.cli;

import dev.portico.api.Field;
import dev.portico.diagnosis.url.Url;
import dev.portico.routing.DnsNames;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What explain is asked about. Objects are named as kubectl takes and prints them. */
sealed interface Subject {
  Pattern OBJECT =
      Pattern.compile(
          "(?i)(?:(?<service>svc|services?)"
              + "|(?<api>apiservices?(?:\\.apiregistration\\.k8s\\.io)?)"
              + "|ing(?:ress(?:es)?)?(?:\\.networking\\.k8s\\.io)?)/(?<name>.*)");

  record OfUrl(Url url) implements Subject {}

  record OfService(String name) implements Subject {}

  record OfApiService(String name) implements Subject {}

  static Subject parse(String text) {
    Matcher object = OBJECT.matcher(text);
    if (!object.matches()) {
      return new OfUrl(
          Url.parse(text)
              .orReport(
                  fault -> {
                    throw new CannotRun(
                        "The subject " + fault + ". Give a URL, service/NAME or apiservice/NAME.");
                  })
              .orElseThrow());
    }
    if (object.group("service") == null && object.group("api") == null) {
      throw new CannotRun(
          "For an Ingress, give one of its URLs. portico status lists its problems.");
    }
    String name = object.group("name");
    // The core group's APIService is called "v1.".
    if (!DnsNames.isSubdomain(name.replaceFirst("\\.$", ""))) {
      throw new CannotRun(Field.quote(name) + " is not a name. Give the namespace with -n.");
    }
    return object.group("api") == null ? new OfService(name) : new OfApiService(name);
  }
}
