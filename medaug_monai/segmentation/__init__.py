"""SMANet: the network, its training, its predictions and their scores."""
