"""The jobs. The dashboard, the commands and a notebook all call these."""
