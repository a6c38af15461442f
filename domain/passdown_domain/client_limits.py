"""Limits that only the commands enforce. They stand here so that a server's policy can report them."""

from passdown_domain.limits import limit

GRACE_MAX = limit("run_grace_max_seconds", 10)
MAX_GIT_SECONDS = limit("git_call_seconds", 60)
MAX_FINGERPRINTS = limit("artifact_fingerprints", 50)
MAX_FINGERPRINTED_BYTES = limit("artifact_fingerprinted_bytes", 64 * 1024 * 1024)
OUTPUT_KEPT = limit("run_output_scanned_bytes", 128 * 1024)
SETUP_FILE_MAX = limit("setup_file_max_bytes", 1024 * 1024)
IMPORT_FILE_MAX = limit("import_file_max_bytes", 128 * 1024 * 1024)
