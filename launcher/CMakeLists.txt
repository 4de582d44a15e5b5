# The launchers.
