from minigames.sc2.server import main

main()
