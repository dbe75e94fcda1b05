"""The requirement catalogue, ambiguities, schemas and vectors: data only, installed as `mcp_files_spec`."""
