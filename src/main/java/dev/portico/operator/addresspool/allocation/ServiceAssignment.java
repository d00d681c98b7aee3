package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.core.Services;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.operator.addresspool.allocation.AddressSelector.Found;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AllocationOwner;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Computes the addresses that one Service should have. It keeps each current address, unless its
 * request was edited to ask for another and that one is available.
 */
final class ServiceAssignment {
  /** Equals no request's digest. */
  private static final String UNKNOWN_REQUEST = "unknown";

  private static final Duration JUST_ASSIGNED = Duration.ofSeconds(10);

  private final AddressSelector selector;
  private final ParsedService parsed;
  private final AddressRequest request;
  private final ActivePools pools;
  private final Optional<AssignmentRecord> recorded;
  private final Instant now;
  private final boolean edited;
  private final List<IpAddress> addresses = new ArrayList<>();
  private final List<Found> found = new ArrayList<>();
  private final List<Problem> problems = new ArrayList<>();

  ServiceAssignment(AddressSelector selector, ActivePools pools, Instant now) {
    this.now = now;
    this.selector = selector;
    this.pools = pools;
    parsed = selector.parsed();
    request = selector.request();
    recorded = selector.recorded();
    edited =
        recorded
            .map(record -> !record.request().equals(request.digest()))
            .orElseGet(this::awaitsMove);
    List<Problem> absentFamilies = new ArrayList<>();
    request.families().forEach(family -> assignFamily(family, absentFamilies));
    if (request.needsAll() || addresses.isEmpty()) {
      problems.addAll(absentFamilies);
    }
    if (request.needsAll()
        && addresses.size() < request.families().size()
        && found.size() == addresses.size()) {
      addresses.clear();
      found.clear();
      // It keeps its current addresses until all requested ones are available.
      request.families().forEach(family -> held(family).ifPresent(this::keep));
    }
    found.forEach(each -> reportIfNotRestored(each.address()));
    if (edited || addresses.isEmpty()) {
      problems.addAll(0, request.problems());
    }
  }

  List<IpAddress> addresses() {
    return List.copyOf(addresses);
  }

  /** The new addresses that must be stored in their pools before the Service is written. */
  List<Found> unreserved() {
    return found.stream().filter(each -> !each.stored()).toList();
  }

  List<Problem> problems() {
    return problems.stream().distinct().toList();
  }

  /**
   * The annotation to store. It keeps an address that is not restored yet, and the old request
   * until a move is complete.
   */
  Optional<AssignmentRecord> record() {
    List<IpAddress> all =
        request.families().stream()
            .flatMap(family -> family.firstOf(addresses).or(() -> lost(family)).stream())
            .toList();
    boolean moving = edited && !all.stream().allMatch(each -> request.isMetBy(each, pools));
    boolean adopted =
        recorded.map(AssignmentRecord::adopted).orElse(true)
            && all.stream().anyMatch(each -> parsed.hasLoadBalancerIp(each) || isRecorded(each));
    String digest =
        moving ? recorded.map(AssignmentRecord::request).orElse(UNKNOWN_REQUEST) : request.digest();
    return all.isEmpty()
        ? Optional.empty()
        : Optional.of(new AssignmentRecord(parsed.key(), all, digest, adopted));
  }

  String describe() {
    return addresses.stream()
        .map(this::describe)
        .collect(Collectors.joining(" and ", "The Service has ", "."));
  }

  private String describe(IpAddress address) {
    List<ParsedService> sharers = selector.byAddress().sharing(address, parsed);
    return address
        + pools.covering(address).map(pool -> " from AddressPool " + pool.name()).orElse("")
        + (sharers.isEmpty()
            ? ""
            : " (shared with Service %s%s)"
                .formatted(sharers.get(0).key(), sharers.size() > 1 ? " and others" : ""));
  }

  /** Whether it was served without a record, and Portico's annotations now ask for a move. */
  private boolean awaitsMove() {
    AddressRequest own = AddressRequest.withoutForeignAnnotations(parsed.service());
    return AllocationOwner.condition(parsed.service()).isPresent()
        && parsed.addresses().loadBalancerIps().stream()
            .anyMatch(held -> !own.isMetBy(held, pools));
  }

  private void assignFamily(IpFamily family, List<Problem> absentFamilies) {
    Optional<IpAddress> held = held(family);
    AddressSelector.Choice choice =
        parsed.service().isMarkedForDeletion() || held.filter(this::matchesRequest).isPresent()
            ? null
            : choose(family).orElse(null);
    if (choice instanceof Found chosen) {
      found.add(chosen);
      addresses.add(chosen.address());
      return;
    }
    if (choice instanceof AddressSelector.Refused refused) {
      boolean absent = held.isEmpty() && refused.problem().has(Reason.NO_POOL);
      (absent ? absentFamilies : problems).add(refused.problem());
    }
    held.ifPresent(this::keep);
  }

  private Optional<AddressSelector.Choice> choose(IpFamily family) {
    return lost(family)
        .filter(this::matchesRequest)
        .map(selector::restore)
        .or(
            () ->
                request.problems().isEmpty()
                    ? Optional.of(selector.choose(family))
                    : Optional.empty());
  }

  private boolean matchesRequest(IpAddress address) {
    return !edited || request.isMetBy(address, pools);
  }

  private Optional<IpAddress> held(IpFamily family) {
    return parsed.addresses().loadBalancerIps().stream()
        .filter(address -> address.family() == family && !isTakenBack(address))
        .findFirst();
  }

  /**
   * Whether to take back an unusable address that Portico assigned before any agent reported its
   * subnet. A network address may work, so it is taken back only just after it was assigned.
   */
  private boolean isTakenBack(IpAddress address) {
    return recorded.filter(record -> !record.adopted()).isPresent()
        && (selector.subnets().isBroadcast(address)
            || (selector.subnets().isNetwork(address) && awaitsFirstAnnouncement(address)));
  }

  private boolean awaitsFirstAnnouncement(IpAddress address) {
    return pools.covering(address).filter(ActivePool::isAnnounced).isPresent()
        && Services.condition(parsed.service(), AddressPoolNames.ANNOUNCED_CONDITION).isEmpty()
        && AllocationOwner.condition(parsed.service())
            .map(assigned -> Instant.parse(assigned.getLastTransitionTime()))
            .filter(since -> since.plus(JUST_ASSIGNED).isAfter(now))
            .isPresent();
  }

  /** The address that the record has and the status lacks. */
  private Optional<IpAddress> lost(IpFamily family) {
    return recorded
        .flatMap(record -> record.address(family))
        .filter(address -> family.firstOf(parsed.addresses().loadBalancerIps()).isEmpty())
        .filter(address -> !selector.subnets().isBroadcast(address));
  }

  private boolean isRecorded(IpAddress address) {
    return recorded.filter(record -> record.addresses().contains(address)).isPresent();
  }

  private void reportIfNotRestored(IpAddress given) {
    IpAddress lost = lost(given.family()).filter(this::matchesRequest).orElse(given);
    if (!given.equals(lost)) {
      problems.add(
          Reason.ADDRESS_NOT_RESTORED.at(
              ObjectField.annotation(parsed.service(), AddressPoolNames.ASSIGNMENT_ANNOTATION),
              "it had %s, which another Service now uses, so it gets %s".formatted(lost, given),
              "Update DNS, or free that address and ask for it with "
                  + AddressPoolNames.ADDRESSES_ANNOTATION));
    }
  }

  private void keep(IpAddress address) {
    addresses.add(address);
    RetainedAddressProblems kept = new RetainedAddressProblems(address, selector, pools);
    problems.addAll(kept.problems());
    if (!edited && !request.isMetBy(address, pools)) {
      problems.add(kept.notAsRequested());
    }
  }
}
