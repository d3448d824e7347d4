"""The scripts that make fixtures/home and fixtures/expected: one module for each agent."""
