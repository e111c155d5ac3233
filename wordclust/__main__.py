from wordclust.cli.main import main

main()
