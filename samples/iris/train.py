"""Trains Iris R-CNN on your own data.

python samples/iris/train.py --dataset DIR --logs logs
python samples/iris/train.py --dataset DIR --logs logs --weights last --epochs 20
"""

import sys

from mrcnn_iris.cli.train import main

if __name__ == "__main__":
    sys.exit(main())
