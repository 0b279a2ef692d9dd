from .bars import Bars as Bars
