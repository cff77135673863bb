"""One engine for joints, mortar, cracks and delamination: training, sampling, risk and scores."""
