# The Indonesian is model-written. Its terms are those of BMKG's own bulletins.
# A key that ends in _one is the singular of the key before it.
sentences:
  decimal_mark: {en: ".", id: ","}
  title: {en: Rainfall bulletin, id: Buletin Analisis dan Prediksi Hujan}
  issued:
    en: "Issued on {day}, from readings to {last}"
    id: "Diterbitkan {day}, dengan data hingga {last}"
  span: {en: "{first} to {last}", id: "{first} hingga {last}"}
  gauge: {en: Gauge, id: Pos hujan}
  period: {en: Period, id: Periode}
  rain: {en: Rain (mm), id: Curah hujan (mm)}
  normal_mm: {en: Normal (mm), id: Normal (mm)}
  below: {en: Below normal, id: Bawah Normal}
  normal: {en: Normal, id: Normal}
  above: {en: Above normal, id: Atas Normal}
  unknown: {en: Not known, id: Tidak diketahui}
  drier: {en: Leans drier, id: Cenderung lebih kering}
  wetter: {en: Leans wetter, id: Cenderung lebih basah}
  as_usual: {en: No clear lean, id: Tanpa kecenderungan}

  # The headline
  outlook_for: {en: "Outlook for {span}", id: "Prediksi {span}"}
  rain_in: {en: "Rain in {month}", id: "Sifat hujan {month}"}
  rain_by_gauges: {en: "Rain in {month}, by gauges", id: "Sifat hujan {month}"}
  count_drier: {en: "{count} gauges lean drier than usual", id: "{count} pos cenderung lebih kering dari biasanya"}
  count_drier_one: {en: "1 gauge leans drier than usual", id: "1 pos cenderung lebih kering dari biasanya"}
  count_wetter: {en: "{count} gauges lean wetter than usual", id: "{count} pos cenderung lebih basah dari biasanya"}
  count_wetter_one: {en: "1 gauge leans wetter than usual", id: "1 pos cenderung lebih basah dari biasanya"}
  count_as_usual: {en: "no clear lean at {count}", id: "{count} pos tanpa kecenderungan yang jelas"}
  count_no_outlook: {en: "no outlook at {count}", id: "{count} pos tanpa prediksi"}
  count_below: {en: "{count} below normal", id: "{count} pos Bawah Normal"}
  count_normal: {en: "{count} normal", id: "{count} pos Normal"}
  count_above: {en: "{count} above normal", id: "{count} pos Atas Normal"}
  count_unknown: {en: "{count} not classed", id: "{count} pos tidak dapat ditentukan"}
  parched:
    en: "over {days} at {count} gauges; the longest is {most}."
    id: "lebih dari {days} hari di {count} pos, terpanjang {most} hari."
  parched_one:
    en: "over {days} at one gauge, which has had {most}."
    id: "lebih dari {days} hari di satu pos, yaitu {most} hari."
  trust_title: {en: "How far to trust it:", id: "Keandalan:"}
  lean_record:
    en: "of {count} three-month leans in {first}–{last}, {came} came true. By chance, {chance} would have."
    id: "dari {count} prediksi tiga bulanan yang cenderung kering atau basah pada {first}–{last}, {came} terbukti. Jika hanya kebetulan, angkanya {chance}."
  lean_record_one:
    en: "past outlooks leaned only once."
    id: "prediksi terdahulu hanya sekali menunjukkan kecenderungan."
  no_lean_record:
    en: "no past outlook leaned here, so a lean has no record to go by."
    id: "prediksi terdahulu belum pernah menunjukkan kecenderungan di sini, sehingga keandalannya belum teruji."
  leans_better: {en: That is clearly better than chance., id: Hasil ini jelas lebih baik daripada kebetulan.}
  leans_slightly_better: {en: That is a little better than chance., id: Hasil ini sedikit lebih baik daripada kebetulan.}
  leans_worse: {en: That is worse than chance., id: Hasil ini lebih buruk daripada kebetulan.}
  leans_no_clear_gain: {en: That cannot be told from chance., id: Hasil ini belum dapat dibedakan dari kebetulan.}
  leans_too_little: {en: Too few years have had leans to be sure., id: Jumlah tahunnya masih terlalu sedikit untuk memastikan.}
  held:
    en: "{name}: the {mm} mm of {day} is far past the gauge's record of {highest} mm. It is held back until it is confirmed."
    id: "{name}: curah hujan {mm} mm pada {day} jauh melampaui rekor pos ini, yaitu {highest} mm. Data itu tidak dipakai sampai dikonfirmasi."
  silent:
    en: "Not counted, for want of recent readings: {names}."
    id: "Tidak dihitung karena tanpa data terbaru: {names}."
  left_out:
    en: "Left out, as the data could not be used: {names}."
    id: "Tidak disertakan karena datanya tidak dapat diolah: {names}."

  # A gauge's line
  is_below: {en: below normal, id: Bawah Normal}
  is_normal: {en: normal, id: Normal}
  is_above: {en: above normal, id: Atas Normal}
  no_class: {en: "not classed ({reason})", id: "sifat hujan tidak ditentukan ({reason})"}
  held_back: {en: a reading is held back, id: ada data yang menunggu konfirmasi}
  no_readings: {en: no readings, id: tidak ada data}
  suspect_readings: {en: doubtful readings, id: data meragukan}
  days_missing: {en: too many days missing, id: terlalu banyak hari tanpa data}
  too_few_years: {en: too few years for a normal, id: data belum cukup untuk nilai normal}
  usually_dry: {en: the normal is near 0 mm, id: normalnya mendekati 0 mm}
  silent_since: {en: "No reading since {day}.", id: "Tidak ada data sejak {day}."}
  read_to: {en: "Readings to {day}.", id: "Data hingga {day}."}
  dry_spell: {en: "{days} days without rain ({kind})", id: "{days} hari tanpa hujan ({kind})"}
  ahead: {en: Next three months, id: Tiga bulan ke depan}
  from_season: {en: with no recent rain to go by, id: tanpa dukungan data terbaru}
  its_normal: {en: "(normal {mm})", id: "(normalnya {mm})"}
  too_short: {en: The record is too short for an outlook., id: Data belum cukup panjang untuk prediksi.}
  unobserved:
    en: There is no three-month outlook, as the gauge has hardly observed that time of year.
    id: Tidak ada prediksi tiga bulan karena pos ini hampir tidak pernah mengamati bulan-bulan tersebut.
  lines_key:
    en: >-
      Plan for the whole range: about one time in five, rain falls outside it. An outlook leans where
      the chance of below- or above-normal rain is 10 points or more over its usual one.
    id: >-
      Gunakan seluruh rentang untuk perencanaan: sekitar satu dari lima kali, curah hujan berada di
      luarnya. Prediksi disebut cenderung kering atau basah jika peluang Bawah Normal atau Atas Normal
      sedikitnya 10 poin di atas biasanya.
  prorated:
    en: "* Some days are missing, and the total is scaled up for them."
    id: "* Ada hari tanpa data, sehingga jumlahnya diperkirakan secara proporsional."
  go_analysis: {en: Last month, id: Bulan lalu}
  go_spi: {en: Drought index, id: Indeks kekeringan}
  go_season: {en: Seasons, id: Awal musim}
  go_months: {en: By month, id: Prediksi bulanan}
  go_dekads: {en: By dasarian, id: Prediksi dasarian}
  go_earlier: {en: The last outlook, id: Prediksi lalu}
  go_trust: {en: Track record, id: Keandalan}
  not_on_map:
    en: "Not on the maps, as the position is not known: {names}."
    id: "Tidak dipetakan karena koordinatnya tidak diketahui: {names}."

  # What has fallen
  last_month: {en: "Last month: {month}", id: "Analisis hujan {month}"}
  class: {en: Share of normal, id: Sifat hujan}
  fitted: {en: smoothed, id: dihaluskan}
  days_without_rain: {en: Days without rain, id: Hari tanpa hujan}
  spell_raining: {en: just rained, id: masih ada hujan}
  spell_very_short: {en: very short, id: sangat pendek}
  spell_short: {en: short, id: pendek}
  spell_medium: {en: medium, id: menengah}
  spell_long: {en: long, id: panjang}
  spell_very_long: {en: very long, id: sangat panjang}
  spell_extremely_long: {en: extremely long, id: ekstrem panjang}
  last_month_key:
    en: >-
      The normal is the gauge's mean for this month in the years shown. Below normal is under 85% of
      it, and above normal is over 115%. Days without rain are days in a row under 1 mm, counted back
      from the last reading; ≥ marks a count that reaches a day with no reading. At a gauge whose
      record shows that dry days are left blank, such days count as dry.
    id: >-
      Normal adalah rata-rata bulan ini di pos tersebut pada tahun-tahun yang tertera. Bawah Normal
      berarti kurang dari 85% normalnya, dan Atas Normal lebih dari 115%. Hari tanpa hujan (HTH) adalah
      hari berturut-turut dengan hujan kurang dari 1 mm, dihitung mundur dari pengamatan terakhir;
      tanda ≥ berarti hitungan terhenti pada hari tanpa data. Di pos yang terbukti biasa mengosongkan
      hari tanpa hujan, hari kosong dihitung sebagai hari tanpa hujan.
  spi: {en: "Drought index (SPI) to the end of {month}", id: "Indeks kekeringan (SPI) hingga akhir {month}"}
  spi_months: {en: "{count} months", id: "{count} bulanan"}
  spi_months_one: {en: 1 month, id: 1 bulanan}
  very_dry: {en: very dry, id: sangat kering}
  dry: {en: dry, id: kering}
  rather_dry: {en: rather dry, id: agak kering}
  near_normal: {en: normal, id: normal}
  rather_wet: {en: rather wet, id: agak basah}
  wet: {en: wet, id: basah}
  very_wet: {en: very wet, id: sangat basah}
  spi_key:
    en: >-
      The standardised precipitation index says how rare a total is: −1 or less is dry, and +1 or more
      is wet. It says little of months that are usually rainless. A dash means that a month has no
      total, or that under eight years can be compared, or under four with rain.
    id: >-
      Indeks presipitasi terstandardisasi menunjukkan seberapa langka suatu jumlah hujan: −1 ke bawah
      berarti kering, dan +1 ke atas berarti basah. SPI kurang bermakna pada bulan yang biasanya tanpa
      hujan. Tanda pisah berarti ada bulan yang datanya tidak lengkap, atau data pembandingnya kurang dari delapan tahun
      atau kurang dari empat tahun yang ada hujannya.
  short_spi:
    en: "On under 30 years (here as few as {years}), it is only a rough guide."
    id: "Dengan data kurang dari 30 tahun (di sini paling sedikit {years} tahun), SPI hanya merupakan gambaran kasar."
  season: {en: The start of the seasons, id: Awal musim}
  wet_season: {en: Wet season, id: Awal musim hujan}
  dry_season: {en: Dry season, id: Awal musim kemarau}
  season_key:
    en: >-
      A dasarian is a third of a month, numbered I to III. The wet season starts with three in a row
      of 50 mm or more, and the dry season with three under 50 mm, so a start is known only once the
      third has ended. Eight in ten past starts lay between the dates in brackets. The date is not
      forecast.
    id: >-
      Musim hujan diawali tiga dasarian berturut-turut dengan curah hujan 50 mm atau lebih, dan musim
      kemarau dengan curah hujan kurang dari 50 mm. Karena itu, awal musim baru diketahui setelah
      dasarian ketiga berakhir. Delapan dari sepuluh awal musim terdahulu berada dalam rentang di dalam
      kurung. Awal musim tidak diprediksi.
  season_not_yet: {en: Not yet, id: Belum masuk}
  season_unbroken: {en: "No new start: it ran on from the year before", id: "Tanpa awal baru: berlanjut dari tahun sebelumnya"}
  provisional: {en: "provisional: the spell may yet break", id: "sementara: masih dapat batal"}
  season_gaps: {en: Hidden by missing readings, id: Tidak diketahui karena data kosong}
  season_too_short: {en: It takes five years of readings to tell the seasons., id: Perlu data lima tahun untuk menentukan musim.}
  season_always_wet:
    en: "No dry season: the mean year is wet throughout."
    id: "Tidak ada musim kemarau: rata-ratanya basah sepanjang tahun."
  season_never_wet:
    en: "No wet season by this rule: the mean year stays under 50 mm a dasarian."
    id: "Tidak ada musim hujan menurut kriteria ini: rata-ratanya di bawah 50 mm per dasarian sepanjang tahun."
  needs_days: {en: This needs daily readings., id: Perlu data harian.}
  early: {en: "{count} dasarian early", id: "maju {count} dasarian"}
  late: {en: "{count} dasarian late", id: "mundur {count} dasarian"}
  on_time: {en: on time, id: sama dengan normalnya}
  overdue: {en: "already {count} dasarian late", id: "sudah mundur {count} dasarian"}
  usual_start: {en: "usually {dekad}", id: "normalnya {dekad}"}

  # What is to come
  months: {en: The outlook by month, id: Prediksi bulanan}
  together: {en: Three months, id: Tiga bulan}
  chance_below: {en: Chance below normal, id: Peluang Bawah Normal}
  chance_normal: {en: Chance normal, id: Peluang Normal}
  chance_above: {en: Chance above normal, id: Peluang Atas Normal}
  over: {en: "Over {mm} mm", id: "Lebih dari {mm} mm"}
  measured: {en: "{mm} mm so far", id: "{mm} mm terukur"}
  low: {en: low, id: rendah}
  medium: {en: medium, id: menengah}
  high: {en: high, id: tinggi}
  very_high: {en: very high, id: sangat tinggi}
  months_key:
    en: >-
      Rain is the expected total, its 80% range, and BMKG's category. Each chance has its usual one in
      brackets, and is bold where the outlook leans that way. The running month includes rain already
      measured. The three months' total is only of time to come.
    id: >-
      Curah hujan memuat nilai harapan, rentang 80%, dan kategorinya. Angka di dalam kurung adalah
      peluang biasanya; peluang dicetak tebal jika prediksi cenderung ke arah itu. Bulan berjalan
      mencakup hujan yang sudah terukur. Jumlah tiga bulan hanya mencakup waktu yang akan datang.
  months_notes:
    en: >-
      A normal here is the gauge's mean over 24 years or more, of 1991–2020 if it has them. † marks a
      smoothed mean of a shorter record. A month that the gauge has hardly observed is left out, and one whose
      normal is near 0 mm has no chances.
    id: >-
      Normal di sini adalah rata-rata sedikitnya 24 tahun, dari periode 1991–2020 jika tersedia. Tanda †
      berarti rata-rata yang dihaluskan dari data yang lebih pendek. Bulan yang hampir tidak pernah diamati tidak
      ditampilkan, dan bulan yang normalnya mendekati 0 mm tidak diberi peluang.
  indonesian_dates:
    en: "Hijri dates are computed. The announcement of the Ministry of Religious Affairs decides them."
    id: "Tanggal Hijriah merupakan hasil hisab. Penetapannya mengikuti pengumuman Kementerian Agama."
  dekads: {en: The outlook by dasarian, id: Prediksi dasarian}
  dekads_key:
    en: >-
      Each cell gives the expected total in mm, its 80% range, and the chance of more than 50 mm, with
      its usual chance in brackets. Rain already measured is included.
    id: >-
      Setiap sel memuat nilai harapan (mm), rentang 80%, dan peluang curah hujan lebih dari 50 mm, dengan
      peluang biasanya di dalam kurung. Hujan yang sudah terukur ikut dihitung.
  no_dekads:
    en: "There is no dasarian outlook for {names}: it needs eight years of daily readings."
    id: "Tidak ada prediksi dasarian untuk {names}, karena diperlukan data harian delapan tahun."

  # The track record
  earlier: {en: The last three months' outlook and what fell, id: Prediksi tiga bulan lalu dan kenyataannya}
  earlier_key:
    en: >-
      What fell is in bold (mm): orange if below normal, and blue if above. With it stand the 80% range
      and any lean of the outlook as of {day}, whose rain is not in the total of three months. ✓ marks a lean that came true, and ✗ one that did not.
    id: >-
      Angka tebal adalah hujan yang terukur (mm): jingga jika Bawah Normal, dan biru jika Atas Normal.
      Angka itu disertai rentang 80% dan kecenderungan menurut prediksi per {day}; hujan hari itu
      tidak termasuk dalam jumlah tiga bulan. Tanda ✓ berarti
      kecenderungannya terbukti, dan ✗ tidak.
  no_earlier:
    en: Those months have no totals, or the record was then too short for an outlook.
    id: Data bulan-bulan tersebut tidak tersedia, atau saat itu data belum cukup panjang untuk prediksi.
  said_drier: {en: drier, id: kering}
  said_wetter: {en: wetter, id: basah}
  trust: {en: How far past outlooks could be trusted, id: Keandalan prediksi terdahulu}
  trust_key:
    en: >-
      The same outlook was made for these gauges in past years, on the same day of the period and from
      what was known then. Skill is the share of climatology's error that it removed: 0 is no better,
      and 1 is perfect. It counts as better only if its 95% interval, which needs five years, is above 0.
    id: >-
      Prediksi yang sama dibuat untuk tahun-tahun sebelumnya di pos-pos ini, pada hari yang sama dalam
      periodenya dan hanya dengan data yang tersedia saat itu. Skor adalah bagian galat klimatologi
      yang berhasil dikurangi: 0 berarti tidak lebih baik, dan 1 berarti sempurna. Prediksi disebut
      lebih baik hanya jika selang kepercayaan 95%, yang memerlukan data lima tahun, berada di atas 0.
  lead_dekads: {en: "Dasarian {lead}", id: "Dasarian ke-{lead}"}
  lead_months: {en: "Month {lead}", id: "Bulan ke-{lead}"}
  lead_total: {en: Three months, id: Tiga bulan}
  years: {en: Years a gauge, id: Tahun per pos}
  inside: {en: Inside the 80% range, id: Dalam rentang 80%}
  skill: {en: Skill, id: Skor}
  against: {en: Against climatology, id: Dibanding klimatologi}
  better: {en: Better, id: Lebih baik}
  slightly_better: {en: Slightly better, id: Sedikit lebih baik}
  worse: {en: Worse, id: Lebih buruk}
  no_clear_gain: {en: Not clearly better, id: Belum terbukti lebih baik}
  too_little: {en: Too little data, id: Data belum cukup}

  notes: {en: Notes, id: Catatan}
  predictors:
    en: "At {count} gauges the outlook also uses outside information: {names}."
    id: "Prediksi di {count} pos juga memakai informasi dari luar: {names}."
  predictors_one:
    en: "At one gauge the outlook also uses outside information: {names}."
    id: "Prediksi di satu pos juga memakai informasi dari luar: {names}."
  predictors_unused:
    en: Outside information was given, but none of it bears on these months.
    id: Informasi dari luar telah diberikan, tetapi tidak ada yang berlaku untuk bulan-bulan ini.
  predictors_skill:
    en: "In past months, its skill over the outlook without it was {skill}"
    id: "Pada bulan-bulan terdahulu, skornya terhadap prediksi tanpa informasi itu adalah {skill}"
  predictors_better: {en: It has clearly helped., id: Informasi itu terbukti membantu.}
  predictors_slightly_better: {en: It has helped a little., id: Informasi itu sedikit membantu.}
  predictors_worse: {en: It has made the outlook worse., id: Informasi itu justru memperburuk prediksi.}
  predictors_no_clear_gain: {en: It has not clearly helped., id: Informasi itu belum terbukti membantu.}
  predictors_too_little: {en: It has too short a past to be judged., id: Riwayatnya terlalu pendek untuk dinilai.}
  index: {en: "{name}: {value} °C, for {span}.", id: "{name}: {value} °C, untuk {span}."}
  late_index:
    en: A newer value is overdue, so this one counts for less, or not at all.
    id: Nilai yang lebih baru belum tersedia, sehingga bobotnya dikurangi atau ditiadakan.
  no_index: {en: "{name}: no value was out yet.", id: "{name}: nilainya belum terbit."}
  nino34: {en: Niño 3.4, id: Indeks Niño 3.4}
  dmi: {en: Dipole Mode Index, id: Indeks Dipole Mode (IOD)}
  no_indices: {en: No ocean indices were used., id: Indeks laut tidak digunakan.}
  doubts_left_out:
    en: "{count} stretches of readings look wrong and are left out, the last from {span}."
    id: "Ada {count} periode data yang tampak keliru dan tidak dipakai, terakhir {span}."
  doubts_left_out_one:
    en: "The readings from {span} look wrong and are left out."
    id: "Data {span} tampak keliru dan tidak dipakai."
  doubts_kept:
    en: "{count} stretches of readings are unusual but kept, the last from {span}."
    id: "Ada {count} periode data yang tidak lazim tetapi tetap dipakai, terakhir {span}."
  doubts_kept_one:
    en: "The readings from {span} are unusual but kept."
    id: "Data {span} tidak lazim tetapi tetap dipakai."
  made_by:
    en: "Made with lunarbook, from a statistical model of each gauge's own record. It is not an official forecast or warning."
    id: >-
      Dibuat dengan lunarbook, dari model statistik atas data tiap pos. Ini bukan prediksi atau
      peringatan resmi. Teks bahasa Indonesia ini ditulis oleh model bahasa dan belum diperiksa oleh
      penutur asli.

months:
  id:
    January: Januari
    February: Februari
    March: Maret
    May: Mei
    June: Juni
    July: Juli
    August: Agustus
    October: Oktober
    December: Desember
    Muharram: Muharam
    Rabi' al-Awwal: Rabiulawal
    Rabi' al-Thani: Rabiulakhir
    Jumada al-Ula: Jumadilawal
    Jumada al-Akhirah: Jumadilakhir
    Sha'ban: Syakban
    Shawwal: Syawal
    Dhu al-Qa'dah: Zulkaidah
    Dhu al-Hijjah: Zulhijah
