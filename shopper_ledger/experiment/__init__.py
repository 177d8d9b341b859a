"""Whether memory made search better: exposures joined with clicks and saves."""
