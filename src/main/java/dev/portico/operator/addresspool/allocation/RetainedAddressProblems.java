package dev.portico.operator.addresspool.allocation;

import static java.util.Objects.requireNonNull;

import dev.portico.api.AddressPoolNames;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AddressSharing;
import dev.portico.pool.ExternalIpRules;
import dev.portico.pool.NodeSubnets;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Phrases;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The problems with an address that a Service has and nevertheless keeps. */
record RetainedAddressProblems(IpAddress address, AddressSelector selector, ActivePools pools) {
  private static final String TO_MOVE =
      "To move, ask for another pool or address with %s or %s"
          .formatted(AddressPoolNames.POOL_ANNOTATION, AddressPoolNames.ADDRESSES_ANNOTATION);

  List<Problem> problems() {
    PoolState state =
        selector.pools().stream()
            .filter(each -> each.pool.addresses().contains(address))
            .findFirst()
            .orElse(null);
    if (state == null) {
      return List.of(
          Reason.ADDRESS_OUTSIDE_POOLS.at(
              field(), "it keeps " + address + ", but no AddressPool has that in force", TO_MOVE));
    }
    return Stream.concat(unoffered(state).stream(), sharing(state.pool).stream()).toList();
  }

  /** For a request that has not been edited since the Service was found with the address. */
  Problem notAsRequested() {
    AddressRequest request = selector.request();
    String remedy =
        "To move, edit the request, or repeat it in %s or %s"
            .formatted(AddressPoolNames.POOL_ANNOTATION, AddressPoolNames.ADDRESSES_ANNOTATION);
    String keeps = "it keeps " + address + ", although ";
    if (!request.problems().isEmpty()) {
      String fault = requireNonNull(request.problems().get(0).text()).fault();
      return Reason.ADDRESS_NOT_AS_REQUESTED.at(
          request.addressField(),
          keeps + "its request is invalid: " + Phrases.clause(fault),
          "Correct or remove the request");
    }
    Optional<IpAddress> other =
        request.address(address.family()).filter(named -> !named.equals(address));
    String wanted =
        other.isPresent()
            ? other.get().toString()
            : "pool " + ObjectField.quote(request.pool().orElseThrow());
    ObjectField field = other.isPresent() ? request.addressField() : request.poolField();
    return Reason.ADDRESS_NOT_AS_REQUESTED.at(field, keeps + "it asks for " + wanted, remedy);
  }

  private Optional<Problem> unoffered(PoolState state) {
    NodeSubnets subnets = selector.subnets();
    if (subnets.isBroadcast(address)) {
      return Optional.of(
          Reason.BROADCAST_ADDRESS.at(
              field(),
              "it keeps %s, which no client can reach: it is %s"
                  .formatted(address, subnets.describeReserved(address).orElseThrow()),
              TO_MOVE));
    }
    if (state.offers(address) && selector.mayUse(state)) {
      return Optional.empty();
    }
    return Optional.of(
        Reason.ADDRESS_RETIRING.at(
            field(),
            "it keeps %s, which AddressPool %s would no longer give it%s"
                .formatted(
                    address,
                    state.pool.name(),
                    subnets.describeReserved(address).map(role -> ": it is " + role).orElse("")),
            TO_MOVE));
  }

  private Optional<Problem> sharing(ActivePool pool) {
    ParsedService parsed = selector.parsed();
    List<ParsedService> sharers = selector.byAddress().sharing(address, parsed);
    if (sharers.isEmpty()) {
      return Optional.empty();
    }
    return Stream.concat(
            takenPorts(),
            sharers.stream()
                .flatMap(
                    other ->
                        AddressSharing.conflict(parsed, other, pool).stream()
                            .map(why -> conflict(other, why))))
        .findFirst();
  }

  private Problem conflict(ParsedService other, String why) {
    return Reason.SHARING_CONFLICT.at(
        field(),
        "it keeps %s together with Service %s, although %s".formatted(address, other.key(), why),
        "Meet the conditions for sharing, or ask for another address with "
            + AddressPoolNames.ADDRESSES_ANNOTATION);
  }

  private Stream<Problem> takenPorts() {
    ParsedService parsed = selector.parsed();
    List<ServiceAddresses> claimants = selector.byAddress().addressesOfServicesOn(address);
    return parsed.addresses().ports().stream()
        .flatMap(
            port ->
                ExternalIpRules.holder(address, port, claimants.stream(), pools).stream()
                    .filter(holder -> !holder.equals(parsed.key()))
                    .map(holder -> portTaken(port, holder)));
  }

  private Problem portTaken(ServiceAddresses.Port port, ObjectKey holder) {
    return Reason.PORT_TAKEN.at(
        ObjectField.of(selector.parsed().service(), "spec.ports"),
        "port %s of %s belongs to Service %s".formatted(port, address, holder),
        "Use another port, or ask for another address with "
            + AddressPoolNames.ADDRESSES_ANNOTATION);
  }

  private ObjectField field() {
    return ObjectField.of(selector.parsed().service(), "status.loadBalancer");
  }
}
