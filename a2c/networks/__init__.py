"""The policies' networks. `common.defaults.POLICIES` lists them."""
