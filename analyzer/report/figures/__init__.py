"""The paper's figures and ours, drawn without pyplot."""
