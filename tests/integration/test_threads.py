"""One client, used by many threads at once. ThreadSanitizer runs this too."""

from harness import BUILD


def test_threads_get_cancel_and_publish_through_one_client(kc):
    kc.run(BUILD / "tests" / "many-threads")
    stats = kc.stats()
    assert stats["entries"] == 1 + 8 and stats["hits"] + stats["joined"] > 100
