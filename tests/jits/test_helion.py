"""Helion's own caches and keys, with a simulated GPU and a search that measures nothing."""

import functools

import pytest

pytestmark = pytest.mark.jits

PRELOAD = ["helion_kernel"]
HEADER = "from helion_kernel import *"
TUNE = "say(tune())"
SEARCHED, STORED = [[64, True]], [[128, False]]


@pytest.fixture
def tuned(job):
    assert job(TUNE, WINNER=128).said == [[128, True]]


@pytest.mark.parametrize("cache", ["LocalAutotuneCache", "StrictLocalAutotuneCache"])
def test_a_fresh_container_does_not_search(kc, job, cache):
    job(TUNE, WINNER=128, HELION_AUTOTUNE_CACHE=cache)
    program = f"{TUNE}; assert 'HELION_REMOTE_CACHE_BACKEND' not in os.environ"
    assert job(program, HELION_AUTOTUNE_CACHE=cache, HELION_CACHE_DIR=kc.home).said == STORED
    assert list(kc.home.glob("*.best_config"))


CHANGES = {
    "shape": "say(tune(8192))",
    "effort": "say(tune(autotune_effort='quick'))",
    "overrides": "say(tune(autotune_config_overrides={'num_warps': 8}))",
    "sms": f"fake_cuda.gpu['sms'] = 114; {TUNE}",
    "driver": f"fake_cuda.gpu['driver'] = 1; {TUNE}",
    "triton": f"install('triton-99.0'); {TUNE}",
    "helion": f"install('helion-99.0'); {TUNE}",
}


def test_each_change_misses_and_another_card_does_not(job, tuned):
    assert [name for name, text in CHANGES.items() if job(text).said != SEARCHED] == []
    assert job(f"fake_cuda.gpu['uuid'] = 'two'; {TUNE}").said == STORED


def test_a_process_that_was_overtaken_takes_the_first_result(job):
    program = f"""
        def overtake():
            during_search.clear()
            if not os.fork():
                os.environ.update(WINNER="128", HELION_CACHE_DIR=f"{{__file__}}.other")
                tune()
                os._exit(0)
            os.wait()

        during_search.append(overtake)
        {TUNE}
    """
    assert job(program).said == [[128, True]]


@pytest.mark.parametrize("switch", ["KERNCACHE_RECACHE", "HELION_FORCE_AUTOTUNE"])
def test_tuning_again_replaces_the_result(kc, job, switch):
    job(TUNE, WINNER=128, HELION_CACHE_DIR=kc.home)
    assert job(TUNE, HELION_CACHE_DIR=kc.home, **{switch: 1}).said == SEARCHED
    assert job(TUNE, WINNER=32).said == [[64, False]]


def test_a_required_hit_is_no_error(job):
    assert job(TUNE, KERNCACHE_REQUIRE_HIT=1).said == SEARCHED


def test_what_is_left_to_helion_neither_reads_nor_writes_the_store(kc, job, tuned):
    before = kc.stored()
    assert job(TUNE, KERNCACHE_TUNING="off").said == SEARCHED
    assert job(TUNE, HELION_SKIP_CACHE=1).said == SEARCHED
    communicating = "lambda bound: setattr(bound.env, 'process_group_name', '0')"
    assert job(f"say(tune(prepare={communicating}))").said == SEARCHED
    assert kc.stored() == before


def test_the_users_own_back_end_is_used_alone(kc, job, tuned):
    program = f"""
        class Mine(helion.autotuner.RemoteCacheBackend):
            def get(self, key):
                say("get")

            def put(self, key, data):
                say("put")

        {TUNE}
    """
    own = {"HELION_REMOTE_CACHE_BACKEND": "__main__.Mine"}
    assert job(program, **own).said == SEARCHED
    remote = job(program, **own, HELION_AUTOTUNE_CACHE="RemoteAutotuneCache")
    assert remote.said == ["get", "put", *SEARCHED]


def test_without_a_daemon_the_job_goes_on(kc, job):
    kc.stop()
    done = job(TUNE, KERNCACHE_STRICT=0)
    assert done.said == SEARCHED and len(done.warnings) == 1


def test_a_moved_seam_costs_one_warning(job):
    program = """
        import importlib
        from kerncache.adapters import helion as adapter

        del helion.autotuner.cache_classes["RemoteAutotuneCache"]
        importlib.reload(adapter)
    """
    assert len(job(program, KERNCACHE_STRICT=0).warnings) == 1


def test_results_travel(job, elsewhere):
    assert elsewhere(functools.partial(job, TUNE)).said == [[64, False]]
