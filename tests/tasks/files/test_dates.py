import pandas as pd
import pytest


def table(*dates):
    return "Date;Close\n" + "".join(f"{date};{10 + count}\n" for count, date in enumerate(dates))


def days(found):
    [bars] = found.values()
    return list(bars.date.astype(str))


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2021-03-25",
            "2021/3/25",
            "20210325",
            "25032021",
            "25.03.2021",
            "3/25/2021",
            "3/25/21",
            "2021. 3. 25.",
        ),
        *(
            "25-Mar-21",
            "25MAR2021",
            "March 25th, 2021",
            "Thu, 25 Mar 2021",
            "25. März 2021",
            "25 de marzo de 2021",
        ),
        *("2021년 3월 25일", "44280", "44280.6875", "1616630400", "1616630400000", "1616630400000000000"),
        *(
            "2021-03-25T00:00:00+09:00",
            "2021-03-25 23:59:59.999-05:00",
            "3/25/2021 4:00 PM",
            "20210325 00:00:00",
        ),
    ],
)
def test_a_date_is_read_however_it_is_written(read, written):
    assert days(read(table(written))) == ["2021-03-25"]


@pytest.mark.parametrize("options", [{}, {"date_format": "%m/%d/%y"}])
def test_two_digit_years_are_never_in_the_future(read, options):
    assert days(read(table("12/30/65", "12/31/65"), **options)) == ["1965-12-30", "1965-12-31"]


def test_one_day_above_twelve_settles_the_order(read):
    assert days(read(table("12/04/2021", "13/04/2021"))) == ["2021-04-12", "2021-04-13"]
    assert days(read(table("04/12/2021", "04/13/2021"))) == ["2021-04-12", "2021-04-13"]


def test_day_or_month_first_is_asked_and_not_guessed(read, refusal):
    text = table("03/03/2021", "03/04/2021", "03/05/2021")
    assert refusal(text).endswith(
        "spx.csv: line 3: Date '03/04/2021' can be 3 April 2021 or 4 March 2021; "
        "pass --date-format '%d/%m/%Y' or '%m/%d/%Y'"
    )
    assert days(read(text, date_format="%m/%d/%Y")) == ["2021-03-03", "2021-03-04", "2021-03-05"]


def test_the_format_need_not_cover_times_or_iso_dates(read):
    text = table("03/04/2021 16:00", "2021-04-05")
    assert days(read(text, date_format="%d/%m/%Y")) == ["2021-04-03", "2021-04-05"]


@pytest.mark.parametrize(
    ("dates", "options", "cause"),
    [
        (
            ["13/04/2021", "14/04/2021", "04/15/2021"],
            {},
            "line 4: Date '04/15/2021' has its day and month in another",
        ),
        (["2021-02-26", "2021-02-30", "2021-03-01"], {}, "line 3: Date '2021-02-30' is not a date"),
        (["soon", "2021-03-01", "2021-03-02"], {}, "line 2: Date 'soon' is not a date"),
        (["2021-02-26", "", "2021-03-01"], {}, "line 3: Date '' is not a date"),
        (["2021-02-26", ""], {}, "line 3: Date '' is not a date"),
        (["2021-02", "2021-03"], {}, "daily bars are needed"),
        (["2021-02-26", "1.11890"], {}, "line 3: Date '1.11890' is not a date"),
        (["18700", "18701"], {}, "is not a date"),
        (["2021-11-01", "2021-12-01", "13/01/2021"], {}, "swapped by a spreadsheet"),
        (["04/13/2021"], {"date_format": "%d/%m/%Y"}, "does not fit --date-format '%d/%m/%Y'"),
        (["04/13/2021"], {"date_format": "dd/mm/yyyy"}, "must give the day, month and year"),
    ],
)
def test_a_bad_date_is_named(refusal, dates, options, cause):
    assert cause in refusal(table(*dates), **options)


@pytest.mark.parametrize(
    ("zone", "hours"),
    [
        ("Asia/Tokyo", 0),
        ("Europe/London", 0),
        ("Australia/Sydney", 10),
        ("Asia/Kolkata", 0),
        ("America/New_York", 16),
        ("America/New_York", 9.5),
    ],
)
@pytest.mark.parametrize("form", ["local", "utc", "unix"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_timestamps_give_the_exchanges_own_date(read, tmp_path, zone, hours, form, kind):
    dates = pd.bdate_range("2021-03-15", "2021-04-16")
    stamps = (dates + pd.Timedelta(hours=hours)).tz_localize(zone)
    index = {"local": stamps, "utc": stamps.tz_convert("UTC"), "unix": stamps.as_unit("ms").astype("int64")}[
        form
    ]
    getattr(pd.DataFrame({"Close": 10.0}, index.rename("Date")), f"to_{kind}")(tmp_path / f"x.{kind}")
    assert days(read(tmp_path / f"x.{kind}")) == list(dates.astype(str))


@pytest.mark.parametrize(
    ("time", "week"),
    [("23:00:00Z", "Mon Tue Wed Thu Fri Sat Sun"), ("15:00:00+03:00", "Sun Mon Tue Wed Thu")],
)
def test_markets_that_trade_on_sundays_keep_their_dates(read, time, week):
    dates = list(pd.bdate_range("2021-03-01", "2021-03-31", freq="C", weekmask=week).astype(str))
    assert days(read(table(*(f"{date} {time}" for date in dates)))) == dates


def test_a_few_utc_times_that_may_be_the_eve_of_their_day_are_refused(read, refusal):
    text = table("2021-03-01T15:00:00Z", "2021-03-02T15:00:00Z")
    assert "can be 2021-03-01 or the next day" in refusal(text)
    assert days(read(text, date_format="%Y-%m-%d %H:%M")) == ["2021-03-01", "2021-03-02"]


@pytest.mark.parametrize(
    "periods", ["2020-01 2020-04", "2020M01 2020M04", "2020Q1 2020Q2", "2020-Q1 2020-Q2"]
)
def test_a_month_or_a_quarter_of_a_series_is_dated_on_its_first_day(read, periods):
    found = read("period,GDP\n{},-1.5\n{},2".format(*periods.split()), as_prices=False)["GDP"]
    assert list(found.date.astype(str)) == ["2020-01-01", "2020-04-01"]


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
@pytest.mark.parametrize("start", ["1962-01-02", "1966-10-20", "1969-12-22", "1971-06-01"])
def test_unix_times_around_1970_are_dates(read, start, unit):
    dates = pd.bdate_range(start, periods=45)
    stamps = (dates + pd.Timedelta(hours=14.5)).as_unit(unit).astype("int64")
    assert days(read(table(*stamps))) == list(dates.astype(str))


def test_unix_times_may_change_their_unit_within_a_file(read):
    assert days(read(table("1616630400000", "1616716800000000"))) == ["2021-03-25", "2021-03-26"]


SUNDAY_WEEKS = pd.bdate_range("2024-01-07", periods=10, freq="C", weekmask="Sun Mon Tue Wed Thu")


@pytest.mark.parametrize(
    ("time", "options", "moved"),
    [
        ("15:00:00", {"symbol": "2222.SR"}, 0),
        ("12:00:00Z", {"symbol": "2222.SR"}, 0),
        ("15:30:00Z", {"symbol": "TEVA.TA"}, 0),
        ("14:30:00+02:00", {}, 0),
        ("10:00:00", {}, 0),
        ("15:00:00", {"calendar": "XSAU"}, 0),
        ("15:00:00", {"calendar": "XTKS"}, 1),
        ("15:00:00", {"symbol": "7203.T"}, 1),
        ("23:00:00", {}, 1),
    ],
)
def test_a_week_from_sunday_moves_only_if_it_is_not_the_exchanges_own(read, time, options, moved):
    found = read(table(*(f"{day:%Y-%m-%d} {time}" for day in SUNDAY_WEEKS)), **options)
    assert days(found) == list((SUNDAY_WEEKS + pd.Timedelta(days=moved)).astype(str))


def test_a_week_that_may_be_riyadhs_or_tokyos_is_asked_about(refusal):
    assert "--calendar" in refusal(table(*(f"{day:%Y-%m-%d} 15:00" for day in SUNDAY_WEEKS)))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Year,Month,Day,Close\n2021,3,4,10\n2021,3,5,11\n", {}),
        ("DAY;MONTH;YEAR;SPX\n04;03;2021;10\n05;03;2021;11\nTotal;;;21\n", {}),
        (",year,month,day,close\n0,2021,Mar,4,10\n,year,month,day,close\n1,2021,Mar,5,11\n", {}),
        ("Year,Month,Date,Close\n2021.0,3.0,4.0,10\n2021.0,3.0,5.0,11\n", {}),
        ("2021,3,4,10\n2021,3,5,11\n", {"columns": "year,month,day,close"}),
        # Here the day is that of the week.
        ("Year,Month,Day,Timestamp,Close\n2021,3,3,20210304,10\n2021,3,4,20210305,11\n", {}),
    ],
)
def test_a_date_may_be_spread_over_three_columns(read, text, options):
    found = read(text, **options)
    assert (days(found), list(found["SPX"].close)) == (["2021-03-04", "2021-03-05"], [10, 11])


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_the_three_columns_of_a_date_may_hold_numbers(read, tmp_path, ending):
    frame = pd.DataFrame({"Year": 2021, "Month": 3, "Day": [4, 5], "Close": [10.5, 11]})
    (frame.to_excel if ending == "xlsx" else frame.to_parquet)(tmp_path / f"a.{ending}", index=False)
    assert days(read(tmp_path / f"a.{ending}")) == ["2021-03-04", "2021-03-05"]


def test_three_columns_that_make_no_date_are_refused_with_their_line(refusal):
    text = "Year,Month,Day,Close\n2021,2,26,10\n2021,2,30,11\n2021,3,1,12\n"
    assert refusal(text).endswith("line 3: Day '2021-2-30' is not a date")
