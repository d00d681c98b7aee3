package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription("The addresses that are in force, and how many of them are used.")
public record AddressPoolStatus(
    @JsonPropertyDescription(
            "The addresses in force: the spec's once it is accepted, and any that Services still"
                + " use. Only these are served and announced.")
        List<String> addresses,
    @JsonPropertyDescription("How many addresses Services use, in both families.") long used,
    @JsonPropertyDescription("The IPv4 addresses, if there are any.") @Nullable Usage ipv4,
    @JsonPropertyDescription("The IPv6 addresses, if there are any.") @Nullable Usage ipv6,
    @JsonPropertyDescription(
            "What the admission policy for external IPs reads. Absent unless some pool allows"
                + " them.")
        @Nullable ExternalRanges externalIPs,
    @JsonPropertyDescription("Addresses that are being written to Services at this moment.")
        List<Reservation> reservations,
    @JsonPropertyDescription(
            "Who is served on the ports of external IPs and shared addresses. These Services keep"
                + " them against later claims.")
        List<PortHolder> portHolders,
    @JsonPropertyDescription(
            "An operator assigns nothing from the pool until it has seen Services up to this"
                + " resource version.")
        long serviceRevision,
    @JsonPropertyDescription("Accepted and Ready.") List<StatusCondition> conditions) {

  public static final AddressPoolStatus EMPTY =
      new AddressPoolStatus(List.of(), 0, null, null, null, List.of(), List.of(), 0, List.of());

  public AddressPoolStatus {
    addresses = EmptyDefaults.orEmpty(addresses);
    reservations = EmptyDefaults.orEmpty(reservations);
    portHolders = EmptyDefaults.orEmpty(portHolders);
    conditions = EmptyDefaults.orEmpty(conditions);
  }

  @ApiType
  public record Usage(
      @JsonPropertyDescription("Addresses that are assigned, or are allowed external IPs.")
          long used,
      @Required
          @JsonPropertyDescription(
              "Addresses that can still be assigned. It is text, since it may exceed 64 bits.")
          String free) {}

  /** A policy sees one pool at a time, and can match CIDRs but not ranges. */
  @ApiType
  public record ExternalRanges(
      @JsonPropertyDescription("The CIDRs that this pool allows as external IPs.")
          List<String> thisPool,
      @JsonPropertyDescription("The CIDRs that other pools allow as external IPs.")
          List<String> otherPools) {

    public ExternalRanges {
      thisPool = EmptyDefaults.orEmpty(thisPool);
      otherPools = EmptyDefaults.orEmpty(otherPools);
    }
  }

  @ApiType
  public record PortHolder(
      @Required @JsonPropertyDescription("The address.") String address,
      @Required @JsonPropertyDescription("The Service, as namespace/name.") String service,
      @JsonPropertyDescription("The ports that it holds, such as 53/UDP.") List<String> ports) {

    public PortHolder {
      ports = EmptyDefaults.orEmpty(ports);
    }
  }

  @ApiType
  public record Reservation(
      @Required @JsonPropertyDescription("The address.") String address,
      @Required @JsonPropertyDescription("The Service, as namespace/name.") String service,
      @JsonPropertyDescription("The resource version of the Service that the write replaces.")
          long revision) {}
}
