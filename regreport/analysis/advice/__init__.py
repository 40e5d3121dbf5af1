"""The search for a formula that predicts better, which `init` also draws on."""
