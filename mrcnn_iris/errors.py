"""Every error that bad input can cause derives from `IrisError` and reads as one line."""


class IrisError(Exception):
    """The input cannot be used; the message says why."""


class ImageError(IrisError):
    """A file or array is not a usable image."""


class ConfigError(IrisError):
    """A setting is unknown, or contradicts another."""


class WeightsError(IrisError):
    """A weights file is damaged, foreign, or does not fit the network."""


class DatasetError(IrisError):
    """A data set or one of its labels cannot be read."""


class TrainingError(IrisError):
    """Training cannot start or go on."""


class GalleryError(IrisError):
    """A gallery cannot be opened or changed as asked."""
