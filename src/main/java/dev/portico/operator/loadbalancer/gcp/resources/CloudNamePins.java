package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.GcpSettings;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Which namespaces may name an address or a pre-shared certificate. Without a pin none may, but a
 * namespace goes on using what it is served with already.
 */
final class CloudNamePins {
  private static final String ADDRESSES = "addresses";
  private static final String CERTIFICATES = "certificates";

  /** Marks an empty list, since the first release wrote no annotation at all. */
  private static final String NO_USERS = "none";

  private final CloudPlanBuilder builder;
  private final List<GroupMember> members;
  private final Set<ObjectKey> recordedMembers;

  /** Words of the form list/name/namespace. */
  private final List<String> recorded;

  private final Set<String> users = new TreeSet<>();

  CloudNamePins(CloudPlanBuilder builder, List<GroupMember> members) {
    this.builder = builder;
    this.members = members;
    recordedMembers = GroupMembership.recorded(builder).keySet();
    recorded = builder.recordedOnUrlMap(StateAnnotations.NAME_USERS).toList();
  }

  /** Whether the address has a pin, and that allows none of the load balancer's tables. */
  boolean isRevoked(String address) {
    return members.stream()
        .allMatch(each -> forbids(builder.scope.settings().addresses(), address, each));
  }

  /** The named address at which the load balancer listens, if any. */
  Optional<String> servingAddress() {
    // A rule's object may be lost, or be being made again.
    Stream<String> stored =
        recorded.stream()
            .map(word -> word.split("/", -1))
            .filter(states -> states.length == 3 && states[0].equals(ADDRESSES))
            .map(states -> states[1]);
    return Stream.concat(NamedAddress.objects(builder.snapshot).values().stream(), stored)
        .filter(name -> new NamedAddress(builder, name).isServing())
        .findFirst();
  }

  /** The founder keeps its address even if its annotation has a mistake. */
  void keepAddress(GroupMember founder, String name) {
    String user = user(ADDRESSES, name, founder);
    if (recorded.isEmpty()) {
      users.add(user);
    }
  }

  /** For {@link StateAnnotations#NAME_USERS}. Call it once all names are checked. */
  String annotation() {
    // A table that is refused, or is moving, has not had its certificates checked.
    Optional<String> address = servingAddress();
    for (GroupMember member : members) {
      member.frontEnd().preSharedCertificates().stream()
          .filter(name -> !forbids(builder.scope.settings().certificates(), name, member))
          .map(name -> user(CERTIFICATES, name, member))
          .filter(recorded::contains)
          .forEach(users::add);
      address
          .filter(name -> !forbids(builder.scope.settings().addresses(), name, member))
          .map(name -> user(ADDRESSES, name, member))
          .filter(recorded::contains)
          .ifPresent(users::add);
    }
    return users.isEmpty() ? NO_USERS : String.join(" ", users);
  }

  private static boolean forbids(List<GcpSettings.Pin> pins, String name, GroupMember member) {
    return GcpSettings.Pin.of(name, pins)
        .filter(pin -> !pin.allows(member.key().namespace()))
        .isPresent();
  }

  private static String user(String list, String name, GroupMember member) {
    return String.join("/", list, name, member.key().namespace());
  }

  /** An error if the table may not use the address that it names, or else maybe a warning. */
  Optional<Problem> address(GroupMember member, String name) {
    return check(
        member,
        member.addressField(builder.scope),
        name,
        new NamedAddress(builder, name).isServing(),
        builder.scope.settings().addresses(),
        ADDRESSES);
  }

  Optional<Problem> certificate(GroupMember member, String name, boolean attached) {
    return check(
        member,
        member.annotation(GkeAnnotations.PRE_SHARED),
        name,
        attached || builder.snapshot.wasServing(name),
        builder.scope.settings().certificates(),
        CERTIFICATES);
  }

  static boolean refuses(Problem problem) {
    return problem.has(Reason.CLOUD_NAME_NOT_ALLOWED);
  }

  private Optional<Problem> check(
      GroupMember member,
      ObjectField field,
      String name,
      boolean serving,
      List<GcpSettings.Pin> pins,
      String list) {
    if (!DnsNames.isCloudName(name) || CloudScope.isPorticos(name)) {
      return Optional.of(
          Reason.CLOUD_NAME_NOT_ALLOWED.at(
              field,
              ObjectField.quote(name)
                  + (CloudScope.isPorticos(name)
                      ? " is Portico's own, and goes with its load balancer"
                      : " is not a cloud resource's name")
                  + ", so it is not used",
              "Name a resource that you made"));
    }
    String namespace = member.key().namespace();
    String place =
        "spec.gcp."
            + list
            + " of LoadBalancerClass "
            + builder.snapshot.loadBalancer().getSpec().loadBalancerClass();
    Optional<GcpSettings.Pin> pin = GcpSettings.Pin.of(name, pins);
    String user = user(list, name, member);
    // The first release recorded only the members, and a lost URL map object not even those.
    boolean inUse =
        recorded.isEmpty()
            ? serving && (recordedMembers.isEmpty() || recordedMembers.contains(member.key()))
            : recorded.contains(user);
    if (pin.map(found -> found.allows(namespace) && (serving || inUse)).orElse(inUse)) {
      users.add(user);
    }
    if (pin.isPresent()) {
      return pin.filter(found -> !found.allows(namespace))
          .map(
              found ->
                  Reason.CLOUD_NAME_NOT_ALLOWED.at(
                      field,
                      name + " is reserved for other namespaces, so it is not used",
                      "Use another, or ask for this namespace in " + place));
    }
    String remedy =
        "Have an administrator add {name: "
            + name
            + ", namespaces: ["
            + namespace
            + "]} to "
            + place;
    return Optional.of(
        inUse
            ? Reason.CLOUD_NAME_NOT_PINNED.at(
                field,
                name + " has no pin, and is used only because this namespace has it here already",
                remedy)
            : Reason.CLOUD_NAME_NOT_ALLOWED.at(
                field, name + " has no pin, so it is not used", remedy));
  }
}
