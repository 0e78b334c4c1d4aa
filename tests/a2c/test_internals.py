"""The private parts of TensorFlow and Ray that we use are still where we left them."""

import inspect
import uuid

import numpy as np
import pytest


def test_tensorflow_still_calls_a_stored_graph_with_other_variables():
    from a2c import graphs
    from a2c.framework import tf

    key, first, second = str(uuid.uuid4()), tf.Variable(10.0), tf.Variable(20.0)
    specs, two = [tf.TensorSpec([])], np.float32(2)
    assert graphs.Compiled(lambda x: [x + first], specs, False, {"v": first}, key)(two) == [12]
    graphs._GRAPHS.clear()  # As in a new process. With no function, it cannot be tracing.
    assert graphs.Compiled(None, specs, False, {"v": second}, key)(two) == [22]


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
