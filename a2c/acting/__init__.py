"""Collecting rollouts: the policy, the runner and the pool of workers."""
