"""How much memory a service's processes have needed."""

from benchmarks.speed.rig import Rig


def peaks_mb(on: Rig) -> dict[str, float]:
    return {
        "an API worker": on.api_peak_mb(),
        "the job worker": on.job_peak_mb,
        "the main Redis": on.redis_peak_mb("truth"),
        "the cache": on.redis_peak_mb("cache"),
    }


def sizes(on: Rig, n_documents: int) -> dict[str, str]:
    """A column of a table."""
    return {
        **{f"Peak of {process}": f"{peak:,.0f} MB" for process, peak in peaks_mb(on).items()},
        "Bytes a document: the main Redis": f"{on.redis_bytes('truth') / n_documents:,.0f}",
        "Bytes a document: the cache": f"{on.redis_bytes('cache') / n_documents:,.0f}",
    }
