"""Has a real API server confirm or correct the verdicts, by dry runs: `plan --live` and `plan --sandbox`."""
