"""`iris-rcnn gallery`."""

import argparse
import json

from mrcnn_iris.cli.matching_options import add_gallery, add_json
from mrcnn_iris.recognition.gallery import Gallery


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    listing = actions.add_parser("list", help="Print the ids.")
    add_gallery(listing)
    add_json(listing)
    listing.set_defaults(act=_list)
    removal = actions.add_parser("remove", help="Erase an id and its templates from the file.")
    add_gallery(removal)
    removal.add_argument("--id", required=True, metavar="NAME", help="the id to erase")
    removal.set_defaults(act=_remove)


def run(args: argparse.Namespace) -> int:
    args.act(Gallery(args.gallery, create=False), args)
    return 0


def _list(gallery: Gallery, args: argparse.Namespace) -> None:
    for line in [json.dumps(gallery.ids())] if args.json else gallery.ids():
        print(line)


def _remove(gallery: Gallery, args: argparse.Namespace) -> None:
    gallery.remove(args.id)
    print(f"removed {args.id}")
