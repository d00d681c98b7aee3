# The operator's rights for the NodeAgent.
