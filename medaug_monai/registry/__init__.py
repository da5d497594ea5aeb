"""Finds what plugins provide. It uses the standard library and pluggy only, so that listing is instant."""

from .discovery import Catalogue, Provided, Registry, installed
from .hookspec import hookimpl

__all__ = ["Catalogue", "Provided", "Registry", "hookimpl", "installed"]
