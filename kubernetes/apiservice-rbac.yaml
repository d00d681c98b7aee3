# The operator's rights for APIServiceMonitors.
