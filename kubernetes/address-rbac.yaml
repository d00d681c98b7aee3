# The operator's rights for AddressPools.
