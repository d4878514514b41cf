"""The boosting loop, its rules, stopping and calibration."""
