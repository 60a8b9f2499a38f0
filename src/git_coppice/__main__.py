from git_coppice.cli.main import main

main()
