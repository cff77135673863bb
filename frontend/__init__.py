"""Templates, and the bundles that `npm run build` makes from src/."""
