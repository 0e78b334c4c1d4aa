"""The policies' networks. `common.config.defaults.POLICIES` lists them."""
