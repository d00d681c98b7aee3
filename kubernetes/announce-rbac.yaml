# What announcing addresses needs, in the agent and in the operator.
