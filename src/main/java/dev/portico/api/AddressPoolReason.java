package dev.portico.api;

/** What goes wrong with pools, assignments and external IPs. */
public enum AddressPoolReason implements Cause {
  INVALID_ADDRESSES("InvalidAddresses", AddressPoolStatus.ACCEPTED),
  POOL_OVERLAP("PoolOverlap", AddressPoolStatus.ACCEPTED),
  COVERS_CLUSTER_ADDRESS("CoversClusterAddress", AddressPoolStatus.ACCEPTED),
  ADDRESSES_IN_USE("AddressesInUse", StatusCondition.READY),

  INVALID_ADDRESS_REQUEST("InvalidAddressRequest", AddressPoolNames.ASSIGNED_CONDITION),
  NO_POOL("NoPool", AddressPoolNames.ASSIGNED_CONDITION),
  POOL_NOT_ALLOWED("PoolNotAllowed", AddressPoolNames.ASSIGNED_CONDITION),
  POOL_EXHAUSTED("PoolExhausted", AddressPoolNames.ASSIGNED_CONDITION),
  ADDRESS_TAKEN("AddressTaken", AddressPoolNames.ASSIGNED_CONDITION),
  ADDRESS_OUTSIDE_POOLS("AddressOutsidePools", AddressPoolNames.ASSIGNED_CONDITION),

  ADDRESS_RETIRING("AddressRetiring"),
  OTHER_ALLOCATOR("OtherAllocator"),
  EXTERNAL_IP_NOT_ALLOWED("ExternalIPNotAllowed"),
  EXTERNAL_IP_TAKEN("ExternalIPTaken"),
  EXTERNAL_IPS_DISABLED("ExternalIPsDisabled"),
  EXTERNAL_IP_VIOLATION("ExternalIPViolation");

  private final String code;
  private final String conditionType;

  AddressPoolReason(String code, String conditionType) {
    this.code = code;
    this.conditionType = conditionType;
  }

  /** Shown only as an Event. */
  AddressPoolReason(String code) {
    this(code, "");
  }

  @Override
  public String code() {
    return code;
  }

  @Override
  public String conditionType() {
    return conditionType;
  }

  @Override
  public Problem.Severity severity() {
    return conditionType.isEmpty() ? Problem.Severity.WARNING : Problem.Severity.ERROR;
  }
}
