from heatward.cli import options as o


def demo(
    output_format: o.Format = o.OutputFormat.TABLE, lang: o.Lang = None, seed: o.Seed = 0
) -> None:
    """Show warnings for three simulated sites, offline."""
    from heatward.cli.display import print_warnings
    from heatward.forecast.forecaster import Forecaster
    from heatward.texts import Texts
    from heatward.weather.days import yesterday
    from heatward.weather.simulate import demo_weather

    text, forecaster = Texts(lang), Forecaster(seed=seed)
    weather = demo_weather(yesterday(), seed)
    print_warnings(forecaster.fit(weather).warn(weather, lang=text.lang), output_format, text)
