"""Many cold nodes that want the same entries at the same time."""

from jobs import RedisApart, run_everywhere, total

# Prefetch and polls are on, and a busy machine is not taken for a store that is down.
AS_IN_USE = ("--remote-prefetch", "256M", "--remote-poll", "1min", "--remote-timeout", "30s")


def test_twelve_nodes_build_each_of_forty_entries_once(new_node, stack):
    redis = stack.enter_context(RedisApart())
    nodes = [new_node(redis, *AS_IN_USE) for _ in range(12)]
    assert run_everywhere(nodes, "groups", 40, threads=8) == 0
    assert (total(nodes, "builds"), total(nodes, "remote_hits")) == (40, 11 * 40)
