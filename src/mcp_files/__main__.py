from mcp_files.cli import main

main()
