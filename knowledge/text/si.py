"""The size of each named unit in SI base units.

Loading pint takes about a second, which a write would spend under the vault's lock. A test holds this table to pint.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

NO_DIMENSION = "ratio"


@dataclass(frozen=True)
class Scale:
    """A value times `factor`, plus `offset`, is in the base units of `dimension`."""

    dimension: str
    factor: float
    offset: float


@dataclass(frozen=True)
class Size:
    factor: float
    powers: Mapping[str, int]
    offset: float = 0.0


_PREFIXES = {"femto": 1e-15, "pico": 1e-12, "nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "centi": 1e-2, "deci": 0.1}
_PREFIXES |= {"hecto": 1e2, "kilo": 1e3, "mega": 1e6, "giga": 1e9, "tera": 1e12}
_TIME = {"s": 1}
_PRESSURE = {"kg": 1, "m": -1, "s": -2}
_ENERGY = {"kg": 1, "m": 2, "s": -2}
_DAY = 86400
_YEAR = 365.25 * _DAY
_SIZES = {
    "meter": Size(1, {"m": 1}),
    "angstrom": Size(1e-10, {"m": 1}),
    "inch": Size(0.0254, {"m": 1}),
    "liter": Size(1e-3, {"m": 3}),
    "sccm": Size(1e-6 / 60, {"m": 3, "s": -1}),
    "gram": Size(1e-3, {"kg": 1}),
    "dalton": Size(1.66053906892e-27, {"kg": 1}),
    "mole": Size(1, {"mol": 1}),
    "molar": Size(1e3, {"mol": 1, "m": -3}),
    "second": Size(1, _TIME),
    "minute": Size(60, _TIME),
    "hour": Size(3600, _TIME),
    "day": Size(_DAY, _TIME),
    "week": Size(7 * _DAY, _TIME),
    "month": Size(_YEAR / 12, _TIME),
    "year": Size(_YEAR, _TIME),
    "hertz": Size(1, {"s": -1}),
    "degree": Size(math.pi / 180, {"rad": 1}),
    "rpm": Size(2 * math.pi / 60, {"rad": 1, "s": -1}),
    "standard_gravity": Size(9.80665, {"m": 1, "s": -2}),
    "kelvin": Size(1, {"K": 1}),
    "degree_Celsius": Size(1, {"K": 1}, 273.15),
    "degree_Fahrenheit": Size(5 / 9, {"K": 1}, 459.67 * 5 / 9),
    "newton": Size(1, {"kg": 1, "m": 1, "s": -2}),
    "pascal": Size(1, _PRESSURE),
    "bar": Size(1e5, _PRESSURE),
    "standard_atmosphere": Size(101325, _PRESSURE),
    "torr": Size(101325 / 760, _PRESSURE),
    "millimeter_Hg": Size(133.322387415, _PRESSURE),
    "psi": Size(0.45359237 * 9.80665 / 0.0254**2, _PRESSURE),
    "joule": Size(1, _ENERGY),
    "calorie": Size(4.184, _ENERGY),
    "electron_volt": Size(1.602176634e-19, _ENERGY),
    "watt_hour": Size(3600, _ENERGY),
    "watt": Size(1, {"kg": 1, "m": 2, "s": -3}),
    "ampere": Size(1, {"A": 1}),
    "ampere_hour": Size(3600, {"A": 1, "s": 1}),
    "volt": Size(1, {"kg": 1, "m": 2, "s": -3, "A": -1}),
    "ohm": Size(1, {"kg": 1, "m": 2, "s": -3, "A": -2}),
    "siemens": Size(1, {"kg": -1, "m": -2, "s": 3, "A": 2}),
    "farad": Size(1, {"kg": -1, "m": -2, "s": 4, "A": 2}),
    "tesla": Size(1, {"kg": 1, "s": -2, "A": -1}),
    "percent": Size(1e-2, {}),
    "ppm": Size(1e-6, {}),
    "ppb": Size(1e-9, {}),
    # One kind of share cannot be turned into another without knowing the substances.
    "weight_percent": Size(1, {"wt%": 1}),
    "atomic_percent": Size(1, {"at%": 1}),
    "mole_percent": Size(1, {"mol%": 1}),
    "volume_percent": Size(1, {"vol%": 1}),
}


def size_of(name: str) -> Size:
    if name in _SIZES:
        return _SIZES[name]
    prefix = next(prefix for prefix in _PREFIXES if name.startswith(prefix))
    size = _SIZES[name.removeprefix(prefix)]
    return replace(size, factor=size.factor * _PREFIXES[prefix])


def dimension_of(powers: Mapping[str, int]) -> str:
    """Such as `kg m^-1 s^-2`."""
    factors = [base if power == 1 else f"{base}^{power}" for base, power in sorted(powers.items()) if power]
    return " ".join(factors) or NO_DIMENSION
