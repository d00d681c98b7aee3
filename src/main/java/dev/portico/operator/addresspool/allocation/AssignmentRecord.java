package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPoolNames;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A Service's addresses as an annotation, which a backup keeps. A tenant can write it too, so it
 * grants no address that the tenant could not ask for.
 *
 * @param service so that a copy of the manifest under another name inherits nothing
 * @param request the digest of the request for which the addresses were assigned or adopted
 * @param adopted whether the Service had an address before its first record
 */
public record AssignmentRecord(
    ObjectKey service, List<IpAddress> addresses, String request, boolean adopted) {
  private static final Pattern FORM =
      Pattern.compile("service=(\\S+) addresses=(\\S+) request=(\\S+) origin=(assigned|adopted)");

  public static Optional<String> textOn(Service service) {
    return Optional.ofNullable(
        service.getMetadata().getAnnotations().get(AddressPoolNames.ASSIGNMENT_ANNOTATION));
  }

  /** Empty unless the text is a record of this Service. */
  static Optional<AssignmentRecord> parse(String text, ObjectKey service) {
    Matcher form = FORM.matcher(text);
    if (!form.matches() || !form.group(1).equals(service.toString())) {
      return Optional.empty();
    }
    return Optional.of(
        new AssignmentRecord(
            service,
            Stream.of(form.group(2).split(",", -1))
                .limit(IpFamily.values().length)
                .flatMap(item -> IpAddress.parse(item).stream())
                .toList(),
            form.group(3),
            form.group(4).equals("adopted")));
  }

  Optional<IpAddress> address(IpFamily family) {
    return family.firstOf(addresses);
  }

  public String text() {
    return "service=%s addresses=%s request=%s origin=%s"
        .formatted(
            service,
            addresses.stream().map(IpAddress::toString).collect(Collectors.joining(",")),
            request,
            adopted ? "adopted" : "assigned");
  }
}
