"""Why a row scores as it does. Reasons describe resemblance, not cause."""
