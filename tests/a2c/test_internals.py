"""The private parts of Ray that we use are still where we left them."""

import inspect

import pytest


def test_ray_still_has_everything_that_we_switch_off_or_start_a_node_with():
    pytest.importorskip("ray")
    from a2c.cluster.ray_internals import private_ray, without_error_relay

    with private_ray(on_loopback=True), without_error_relay():  # Each fails if its name has gone.
        from ray._private import ray_constants
        from ray._private.authentication.authentication_token_setup import (
            ensure_token_if_auth_enabled,
        )
        from ray._private.parameter import RayParams

        assert ray_constants.ENABLE_RAY_CLUSTER is False
    assert "create_token_if_missing" in inspect.signature(ensure_token_if_auth_enabled).parameters
    assert {"gcs_server_port", "dashboard_agent_listen_port", "include_dashboard"} <= set(
        inspect.signature(RayParams).parameters
    )
