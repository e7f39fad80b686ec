from lorelog_cli.commands.main import main

main()
