from lorelog_cli.program import main

main()
